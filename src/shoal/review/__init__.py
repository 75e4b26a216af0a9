"""The local app in which results are read, corrected and coded. It writes only files that people can edit."""
