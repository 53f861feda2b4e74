@echo off
rem The command of a packaged install: the app's own executable, run as Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\..\claude-loop.exe" "%~dp0..\dist\claude-loop.js" %*
