"""What the private files hold, so that their text is recognised wherever it turns up."""
