"""The code that makes each kind of input class, and judges outputs by known answers."""
