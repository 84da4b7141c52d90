"""Generate the students' copies of the homework, and mark their submissions."""
