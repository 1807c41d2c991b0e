id: workflow
title: Working to a brief
