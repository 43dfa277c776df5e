"""Policy search for one side's play without the ball."""
