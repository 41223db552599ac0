"""Running policies through episodes, scoring them, and comparing them on identical starts."""
