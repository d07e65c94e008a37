"""The scripted crew members. They read only their observations."""
