"""The templates, styles and locales, installed as `quasireport.templates`."""
