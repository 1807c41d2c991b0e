"""Lists, hashes, writes and watches trees of files, and stores contents by digest."""
