"""Whether the model's assumptions hold, and which rows decide it."""
