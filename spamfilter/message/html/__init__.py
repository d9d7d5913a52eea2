"""HTML and CSS, read as a mail program shows them."""
