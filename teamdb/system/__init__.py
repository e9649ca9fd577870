"""What any program needs from its machine: files, folders, processes, progress and optional libraries."""
