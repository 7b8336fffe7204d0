"""What the pictures are drawn with: their look, charts of one column against another, and maps of links."""
