.recipient.email = "hidden"
