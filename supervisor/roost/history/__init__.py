"""Sessions and tokens from every vendor's store, whether or not roost started them."""
