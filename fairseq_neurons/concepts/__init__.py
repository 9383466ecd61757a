"""Can a concept be erased, so that no linear classifier reads it?"""
