"""Have a language model rewrite the names, if the settings give its address."""
