"""Tables, heat maps, learning curves and the page of a sweep."""
