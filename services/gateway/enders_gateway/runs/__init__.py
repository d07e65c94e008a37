"""Creates runs, and reads their summaries and transcripts."""
