"""The CapsNet Explorer app. Its command and its links are public; its modules are not."""
