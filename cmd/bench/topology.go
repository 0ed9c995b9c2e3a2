package main

func topology(*bench) {}
