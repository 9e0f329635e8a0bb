"""Making a study's runs."""
