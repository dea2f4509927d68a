"""Sentences, tables, figures and the report. Nothing here computes a metric or knows Streamlit."""
