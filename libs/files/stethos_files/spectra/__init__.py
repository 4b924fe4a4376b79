"""Spectra in place of waveforms, as collectors and analysers export them."""
