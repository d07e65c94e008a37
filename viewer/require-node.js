// Exits with status 0 if this Node.js version can build the viewer.
process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1);
