"""Receptrons and spiking networks for the Raspberry Pi Pico: the host side."""
