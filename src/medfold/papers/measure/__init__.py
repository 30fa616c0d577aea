"""What gives a published table medfold's own figures."""
