"""Which attention heads matter, and where do they look?"""
