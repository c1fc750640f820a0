"""From paths and options to cases. It is not called `plan`, which is a function of the API."""
