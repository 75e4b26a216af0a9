"""`shoal review`: the local app for reading, correcting and coding results. It saves to files that people can edit."""
