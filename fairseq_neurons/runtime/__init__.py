"""What every other part needs, and no machine learning: errors, files, results, jobs, threads and torchrun."""
