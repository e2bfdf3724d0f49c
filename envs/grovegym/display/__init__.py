"""The envs' `render_mode`: frames, and a window that plays each step out."""

COMPILED_AS = "the playback"
