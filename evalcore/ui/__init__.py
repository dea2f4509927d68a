"""The dashboard's Streamlit pieces. They lay out what the layers below compute."""
