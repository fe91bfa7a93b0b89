"""The local web page of `track serve`. It shows what `Study` says, and grades nothing itself."""
