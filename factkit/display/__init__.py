"""What people see: terminal views and pages."""
