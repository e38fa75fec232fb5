"""One server for a whole class: who the teacher is, how to join, and how a crowd is let in."""
