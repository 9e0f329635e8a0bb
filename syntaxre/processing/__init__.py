"""Documents to arrays and answers to documents, in numpy alone."""
