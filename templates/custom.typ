// Rules in your own custom.typ are added after the built-in PDF style.
