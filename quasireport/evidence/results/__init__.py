"""What the evidence consists of: codes and numbers, with tables and the locales' sentences. Nothing is computed."""
