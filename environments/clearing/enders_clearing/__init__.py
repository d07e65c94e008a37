"""The Clearing: survivors share a forest, too little food and a charter."""
