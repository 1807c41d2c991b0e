"""Makes a trial's folders, and starts, confines and ends its processes."""
