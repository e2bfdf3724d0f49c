"""A folder for each of our games, with all that the agents know of it.

Importing a folder only registers names, as a plug-in's entry-point module does.
"""
