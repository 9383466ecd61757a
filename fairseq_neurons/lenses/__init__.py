"""What would the model say if it stopped at an earlier layer?"""
