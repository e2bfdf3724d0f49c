"""The windowed app behind `play`, `watch` and `replay`: menus, sound, scores and videos."""
