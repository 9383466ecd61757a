"""Where is a difference between two inputs carried?"""
