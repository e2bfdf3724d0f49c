"""What Leaf Leap's levels hold beyond the tutorial's: a file each, with rule and picture."""
