id: core
title: Everyday edits
