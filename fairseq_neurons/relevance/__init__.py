"""Layer-wise relevance propagation (Ding et al. 2017), and the errors of translation that it points to."""
