"""Cases that name a commit of the project, and finding such commits."""
