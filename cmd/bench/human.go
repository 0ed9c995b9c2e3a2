package main

func human(*bench) {}
