"""From stored runs to answers. It reads results, and knows nothing of how runs are made."""
