"""Which project each chat belongs to, and where its folders and files are today."""
