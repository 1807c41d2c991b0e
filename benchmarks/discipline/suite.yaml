id: discipline
title: Working habits
